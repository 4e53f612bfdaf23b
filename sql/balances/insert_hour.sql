-- Stores one hour of one TRES.
INSERT INTO balance_hour
VALUES (:cluster, :hour, :tres, :allocated, :down, :planned_down, :idle, :reported,
        :stored_allocated, :stored_down, :stored_planned_down, :stored_idle, :stored_reported, :min, :max);
