{% include "pipeline/sampling/members.sql" %}
