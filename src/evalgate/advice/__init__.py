"""What `plan`, `calibrate` and `cases` tell. None of it decides anything."""
