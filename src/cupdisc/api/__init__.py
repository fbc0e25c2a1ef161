"""The public functions. Each runs a job, then writes its report."""
