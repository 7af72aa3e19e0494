import Classics.Basic
