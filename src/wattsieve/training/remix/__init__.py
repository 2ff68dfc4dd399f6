"""Synthetic training homes, made by rearranging the appliances of a real one."""
