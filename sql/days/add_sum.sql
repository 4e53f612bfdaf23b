INSERT INTO node_day (cluster, day, node, gres, type, seconds, seconds_min, seconds_max, gpu_share_seconds,
                      unknown_share_seconds)
VALUES (:cluster, :day, :node, :gres, :type, :seconds, :min, :max, :share, :unknown_share);
