"""A stack-LSTM dependency parser."""
