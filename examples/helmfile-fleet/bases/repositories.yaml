# The example's charts are local. A chart from here would be named `fleet/NAME`.
repositories:
  - name: fleet
    url: registry.example.com/charts
    oci: true
