"""Classifiers from a handful of labelled mails."""
