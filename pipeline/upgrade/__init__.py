"""What lakes of earlier releases need, so that they open whole and can be continued."""
