"""Places that leave the course set by their own past and their neighbours."""
