# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
obj-m := kcost.o
kcost-y := kmod/main.o kmod/watch.o kmod/hooks.o kmod/inject.o
ccflags-y := -I$(src) -include $(src)/kmod/compat.h
