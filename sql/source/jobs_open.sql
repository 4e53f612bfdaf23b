SELECT :columns FROM :table WHERE time_end = 0
