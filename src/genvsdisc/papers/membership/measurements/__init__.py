"""What Tables 3, 5 and 7 measure: divergences, training times and the sizes of data sets."""
