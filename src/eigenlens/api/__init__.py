"""The public functions and result types. They only delegate."""
