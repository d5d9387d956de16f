"""Voice notes, files and photos: noted by an adapter, then fetched and read by a worker."""
