"""The Linux back end: a fork server whose children are confined by seccomp."""
