"""Other programs' results, each as one `Run`."""
