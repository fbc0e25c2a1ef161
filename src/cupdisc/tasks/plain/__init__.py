"""Any structures, in any 2D pictures."""
