"""The pretrained engine: a small U-Net that reads the mains minute by minute."""
