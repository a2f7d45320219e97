"""A BiLSTM-CRF."""
