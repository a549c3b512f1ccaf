"""`label`: shows people the pool cases that matter, and keeps their answers."""
