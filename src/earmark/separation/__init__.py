"""Music: whether it plays, how loud it is, and the voice without it."""
