"""What a workbook's values do not show: hidden rows, errors, formulas and cell formats."""
