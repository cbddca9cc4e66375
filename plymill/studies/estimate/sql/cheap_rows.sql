-- A view's rows under the cheap search, named as the deep search's so that a window joins the two.
SELECT * {{ "REPLACE (" ~ deep_analysis | quoted ~ " AS analysis)" if "analysis" in columns }}
FROM (SELECT "{{ columns | join('", "') }}" FROM {{ view }});
