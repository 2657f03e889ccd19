"""What a trained model is examined by, beyond its errors."""
