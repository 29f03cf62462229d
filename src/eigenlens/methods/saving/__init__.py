"""What goes into a saved model, and what is kept out of it."""
