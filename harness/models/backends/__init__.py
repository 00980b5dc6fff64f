"""One file for each back end. Importing one does not import torch."""
