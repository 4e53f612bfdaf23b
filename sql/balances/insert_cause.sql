-- Stores what one subject does to one hour of one TRES.
INSERT INTO balance_cause
VALUES (:cluster, :hour, :tres, :cause, :subject, :allocated, :down, :planned_down, :idle, :reported);
