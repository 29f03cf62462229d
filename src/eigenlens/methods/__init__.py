"""What is done with a fit: each method returns plain records."""
