-- Everything that is kept by local day, month or hour.
DELETE FROM day;
DELETE FROM node_day;
DELETE FROM balance_hour;
DELETE FROM balance_cause;
