"""What training is fed: photos cut down once, cached, and made into batches."""
