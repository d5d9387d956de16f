"""Readers for slots that don't map one to one onto a tool's arguments.

A phrasing names one as `module.function`. It takes the slots' words, the time and the asker's zone,
and yields each way to read them, the likeliest first. Words that it leaves are read by their
field's type.
"""
