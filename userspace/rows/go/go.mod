module kcost/rows/go

go 1.19
