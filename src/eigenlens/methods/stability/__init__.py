"""How far a fit depends on its rows: influence, sensitivity and the bootstrap."""
