"""One function a job: settings and loaded inputs in, a `Result` out."""
