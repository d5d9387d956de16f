"""Tasks from a tracker's CSV export, or from a sheet made by hand."""
