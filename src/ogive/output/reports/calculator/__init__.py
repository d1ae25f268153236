"""The what-if calculator of the HTML report: the equation as data, and a fixed script that evaluates it."""

from ogive.output.reports.calculator.calculator_page import calculator

__all__ = ["calculator"]
