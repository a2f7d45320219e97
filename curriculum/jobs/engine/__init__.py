"""What runs any job: it checks, loads, guards the folder and reports."""
