"""Work on a whole database: proving, copying and erasing."""
