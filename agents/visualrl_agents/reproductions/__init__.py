"""The two papers, each as one study that tests its claims and draws its figures."""
