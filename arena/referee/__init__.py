"""What `tournament`, `compare` and `grade` share: gathering bots, and getting deals played."""
