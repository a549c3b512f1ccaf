"""`evalgate init`: from the files of a team to a gate that works."""
