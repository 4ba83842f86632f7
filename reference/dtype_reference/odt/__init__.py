"""OnDeviceTraining's tensors."""
