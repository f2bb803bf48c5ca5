"""SalesDataProcessor, a small business program to practise on. It imports nothing else of memw_nb."""
