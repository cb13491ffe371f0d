"""What every app's views are built from, and what each request passes through on its way to them."""
