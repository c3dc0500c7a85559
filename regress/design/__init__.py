"""Terms and data give a design: a frozen spec, and a sample of rows. It knows no estimator."""
