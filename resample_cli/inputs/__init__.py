"""Files to records: a table becomes a Dataset, a spec becomes Models."""
