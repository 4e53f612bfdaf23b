SELECT :columns FROM :table WHERE node_name = ''
