"""The differential test of hmrc: seeded programs must give the same results unlifted and lifted."""
