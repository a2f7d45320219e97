"""The paragraph features of Tsvetkov et al. 2016, section 2.2."""
