-- One GRES item of one node.
INSERT INTO capture_gres (capture, position, node, gres, type, count, indexes)
VALUES (:capture, :position, :node, :gres, :type, :count, :indexes);
