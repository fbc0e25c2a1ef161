"""What is outlined, and all that is particular to it: the fundus, or any plain structures."""
