"""`run`: starts a judge, keeps its answers, and stores them as results. No other package starts one."""
